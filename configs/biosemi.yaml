# yaml-language-server: $schema=rig.schema.json
#
# Three seats at one Linux PC, each with its own 64-channel BioSemi ActiveTwo. Participants take the
# seats in this order, and seats that are left over stay unused. On Windows and macOS each further
# person needs a PC of their own, as in biosemi-room.yaml.
#
# In BioSemi's LSL app choose 64 channels with EX1-EX8, and turn resampling off.

version: 3

# Amplifiers on other PCs are found only if their PCs are listed here, by name or address.
hosts: []

seats:
  - name: seat1
    monitor:
      width_cm: 53.1  # of the picture: measure it, since the scene's size in degrees rests on it
      distance_cm: 80
    eeg:  # or `eeg: none`, for a behavioural pilot
      stream: BioSemi  # the app gives every amplifier this name...
      source_id: EEG-PC-1  # ...and its PC's name here. With one amplifier, leave this out.
      rate_hz: 2048
      cap: biosemi64  # A1..B32; other labels go under channels, such as {Cz: Ch12}
      earlobes: [EX1, EX2]
      eyes: []  # such as [EX3, EX4]; without any, Fp1 and Fp2 stand for the eyes

  # Each further person needs a desktop with its own mouse. Usually that is a PC of their own:
  # give the seat `host: ADDRESS` instead of x_display, and add `operator: ADDRESS` at the top.
  # On Linux, another X display of this PC will do.
  - name: seat2
    monitor: {width_cm: 53.1, distance_cm: 80, x_display: ":1"}
    eeg: {source_id: EEG-PC-2}

  - name: seat3
    monitor: {width_cm: 53.1, distance_cm: 80, x_display: ":2"}
    eeg: {source_id: EEG-PC-3}
