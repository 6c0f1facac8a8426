"""How much danger a message shows: the local detector and the second opinion."""
