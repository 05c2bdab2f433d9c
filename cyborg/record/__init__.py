"""What the roles say to each other, and what that means."""
