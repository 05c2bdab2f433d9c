# yaml-language-server: $schema=rig.schema.json
#
# One seat with an EGI Net Amps. Its stream was only imitated: no such amplifier was tried.
# The sites below are the nearest sensors of a 128-channel HydroCel net. All sensors are recorded,
# and these are decoded. Its app may send microvolts or raw counts, whose conversion is obeyed.
# `cyborg streams` prints your stream's name and rate, and checks its unit.

version: 3

hosts: []  # the amplifier's PC, if it is not this one

seats:
  - name: seat1
    monitor: {width_cm: 53.1, distance_cm: 80}  # measure both
    eeg:
      stream: EGI NetAmp 0
      rate_hz: 1000
      cap: custom
      channels: {
        Fp1: E22, Fp2: E9, F7: E33, F3: E24, Fz: E11, F4: E124, F8: E122, FCz: E6, T7: E45,
        C3: E36, C4: E104, T8: E108, CPz: E55, P7: E58, P3: E52, Pz: E62, P4: E92, P8: E96,
        O1: E70, Oz: E75, O2: E83,
      }
      earlobes: []
      reference: Cz  # its own channel is always 0, and raises no alarm
      range_mv: 200
      trigger: DIN
