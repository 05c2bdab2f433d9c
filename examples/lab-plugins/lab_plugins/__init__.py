"""A rule, a decoder and a vision engine. Each has its own module, so a role imports only one."""
