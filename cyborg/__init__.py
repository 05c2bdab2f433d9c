"""Live group decisions from people, their EEG and a face-recognition network."""

from typing import TYPE_CHECKING

__all__ = [
    "DefaultDecoder",
    "InputError",
    "PaperDecoder",
    "Recording",
    "Session",
    "Study",
    "Trials",
    "decoder_input",
    "evaluate_groups",
    "open_recording",
    "open_session",
    "open_study",
]

if TYPE_CHECKING:
    from cyborg.api.epochs import decoder_input
    from cyborg.api.groups import evaluate_groups
    from cyborg.api.recording import Recording, open_recording
    from cyborg.api.session import Session, open_session
    from cyborg.api.study import Study, open_study
    from cyborg.decoding.estimators import DefaultDecoder, PaperDecoder
    from cyborg.decoding.trials import Trials
    from cyborg.util.errors import InputError
else:
    # Each name loads at its first use, so that no command or role waits for MNE or pandas.
    _HOMES = {
        "DefaultDecoder": "decoding.estimators",
        "InputError": "util.errors",
        "PaperDecoder": "decoding.estimators",
        "Recording": "api.recording",
        "Session": "api.session",
        "Study": "api.study",
        "Trials": "decoding.trials",
        "decoder_input": "api.epochs",
        "evaluate_groups": "api.groups",
        "open_recording": "api.recording",
        "open_session": "api.session",
        "open_study": "api.study",
    }

    def __getattr__(name):
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module 'cyborg' has no attribute {name!r}")
        return getattr(import_module(f"cyborg.{_HOMES[name]}"), name)

    def __dir__():
        return list(__all__)
