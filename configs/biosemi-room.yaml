# yaml-language-server: $schema=rig.schema.json
#
# A room in which each person has a PC with a BioSemi on it. Put this file on every PC, start
# `cyborg seat NAME --rig biosemi-room.yaml` on each participant's, and `cyborg run` on the
# operator's. The addresses are examples. Keep the PCs on a switch of their own: LSL has no
# authentication.

version: 3
operator: 192.0.2.10

seats:
  - name: seat1
    host: 192.0.2.11
    monitor: {width_cm: 53.1, distance_cm: 80}
    eeg: {source_id: EEG-PC-1, photodiode: AUX1}  # the photodiode is for `cyborg timing`
    triggers: {port: COM3}  # optional: codes at the flip and the click
    record:  # optional: further streams, which go into this person's file
      - {stream: Gaze, source_id: tracker-1}

  - name: seat2
    host: 192.0.2.12
    monitor: {width_cm: 53.1, distance_cm: 80}
    eeg: {source_id: EEG-PC-2}
