"""What every policy function works with: state, context and effects. Nothing here touches Redis."""
