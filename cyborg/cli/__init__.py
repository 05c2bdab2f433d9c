"""The commands: one thin function each. Heavy libraries load inside the function that needs them."""
