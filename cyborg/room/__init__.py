"""The lab's room: trying its PCs, the checks before Start, and running a session in it."""
