# yaml-language-server: $schema=rig.schema.json
#
# One seat at this PC, with a 64-channel BioSemi ActiveTwo. `--simulate` adds as many seats as it
# needs; for more people, see the end of this file.
#
# In BioSemi's LSL app choose 64 channels with EX1-EX8, and turn resampling off. For another
# amplifier, start its app, and put the lines that `cyborg streams` prints in the place of `eeg`.

version: 3

# An amplifier on another PC is found only if that PC is listed here, by name or address.
hosts: []

seats:
  - name: seat1
    monitor:
      width_cm: 53.1  # of the picture: measure it, since the scene's size in degrees rests on it
      distance_cm: 80
      screen: 0  # with a second monitor for the participant, 1
    eeg:  # or `eeg: none`, for a behavioural pilot
      stream: BioSemi
      rate_hz: 2048
      cap: biosemi64  # A1..B32; other labels go under channels, such as {Cz: Ch12}
      earlobes: [EX1, EX2]
      eyes: []  # such as [EX3, EX4]; without any, Fp1 and Fp2 stand for the eyes

# Each further person needs a PC of their own, on which `cyborg seat NAME --rig rig.yaml` runs.
# Participants take the seats in this order, and seats that are left over stay unused.
# Take the "# " off every line below, and put in your own PCs' names and addresses.

#       source_id: EEG-PC-1  # of seat1: BioSemi's app puts its PC's name here
#
#   - name: seat2
#     host: 192.0.2.12
#     monitor: {width_cm: 53.1, distance_cm: 80}
#     eeg: {source_id: EEG-PC-2}
#
#   - name: seat3
#     host: 192.0.2.13
#     monitor: {width_cm: 53.1, distance_cm: 80}
#     eeg: {source_id: EEG-PC-3}
#
# operator: 192.0.2.10  # this PC, as the others reach it
