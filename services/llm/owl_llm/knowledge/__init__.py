"""The operator's books and notes: reading them, searching them and checking replies against them."""
