"""What to tell a lab whose PCs do not get through to each other."""

LSL_BASE_PORT, LSL_PORT_RANGE = 16_572, 128
LSL_PORTS = range(LSL_BASE_PORT, LSL_BASE_PORT + LSL_PORT_RANGE)


def firewall_advice(where: str, port: int | None = None) -> str:
    """Return the likely cause and its remedy, for LSL's ports and the operator's `port`.

    `where` names the PC, as in "that PC".
    """
    further = f" and TCP port {port}" if port else ""
    return (
        f"likely cause is a firewall on {where}; let in TCP and UDP ports {LSL_PORTS[0]}-"
        f"{LSL_PORTS[-1]}{further} on public networks too, since Windows counts a closed switch "
        "as one, and turn off any rule that blocks Python or the amplifier's app (the commands "
        "are in docs/how-to/set-up-a-room.md)"
    )
