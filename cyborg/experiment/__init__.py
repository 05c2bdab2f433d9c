"""What participants go through: the conductor, a seat's screens, the PsychoPy window."""
