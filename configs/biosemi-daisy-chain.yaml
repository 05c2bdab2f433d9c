# yaml-language-server: $schema=rig.schema.json
#
# Four daisy-chained BioSemi boxes: one stream, whose labels read A1_Box1 ... EX8_Box4.
# Each person's file and decoder get only their own box. biosemi.yaml explains the other settings.
# x_display is for Linux. Elsewhere give those seats a host instead, as in biosemi-room.yaml.

version: 3

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}
    eeg: {box: 1}
  - name: seat2
    monitor: {width_cm: 53.1, distance_cm: 80, x_display: ":1"}
    eeg: {box: 2}
  - name: seat3
    monitor: {width_cm: 53.1, distance_cm: 80, x_display: ":2"}
    eeg: {box: 3}
  - name: seat4
    monitor: {width_cm: 53.1, distance_cm: 80, x_display: ":3"}
    eeg: {box: 4}
