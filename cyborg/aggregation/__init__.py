"""From members' votes to the group's decision."""
