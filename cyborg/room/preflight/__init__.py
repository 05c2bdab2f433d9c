"""The checks of the room before a session, and the decision to start."""
