"""The commands: one thin function each. Heavy libraries load only where they are needed."""
