"""Web chat: a channel for students who are not on QQ."""
