"""The further files that a protocol names, checked, and as a session keeps them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from cyborg.protocol.engines import Decoder, Machine
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Eeg, Seat
from cyborg.protocol.schedule import Item
from cyborg.protocol.texts import Texts
from cyborg.protocol.yaml_tree import Tree
from cyborg.stimuli.images import check_image, content_hash
from cyborg.stimuli.manifest import MAX_MANIFEST_MB, MAX_SCENES
from cyborg.storage.folder import PRIOR_FILE, votes_file
from cyborg.storage.uses import note_use, uses_of_model
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.tables.csv_rows import composed
from cyborg.util.tables.sheet import Sheet
from cyborg.vision.machines import Listed, VoteList

if TYPE_CHECKING:
    from cyborg.storage.models import Cap


@dataclass
class InputFiles:
    """The prior and the tables of votes that a session keeps, by their names in its folder."""

    files: dict[str, bytes] = field(default_factory=dict)
    prior_data: str | None = None
    """Whether the prior comes from real, rehearsed or simulated sessions."""
    prior_file: Path | None = None
    lacks_practice: str | None = None
    """A table of votes that leaves out some of the set's own practice scenes."""

    def add_prior(self, path: Path, decoder: Decoder, seats: Sequence[Seat]) -> None:
        from cyborg.storage.models import load_prior, misfits

        prior = load_prior(path)
        caps = {seat.name: _cap(seat.eeg) for seat in seats if seat.eeg}
        if faults := [Fault(reason, path) for reason in misfits(prior, decoder, caps)]:
            raise InputError(*faults)
        self.files[PRIOR_FILE], self.prior_data = path.read_bytes(), prior.description.data
        self.prior_file = path

    def note_use(self, session: Path) -> None:
        """Remember beside the prior which session has a copy of it, for `withdraw` to list."""
        if self.prior_file:
            note_use(uses_of_model(self.prior_file), "a session that started from a model", session)


def _cap(eeg: Eeg) -> "Cap | None":
    """Return it where the rig alone tells. Else it is checked once the stream is there."""
    if eeg.cap == "labelled" or not eeg.earlobes:
        return None
    return (*eeg.sites, *[""] * len(eeg.eye_labels)), ()


def beside(tree: Tree, name: str) -> Path:
    """Return the path that a protocol means by a name."""
    return tree.file.parent / name.replace("\\", "/")


def anchored(tree: Tree, protocol: Protocol) -> Protocol:
    """Return the protocol with its weights' folders absolute, so that a frozen copy finds them."""
    machines = tuple(
        machine.changed(weights=str(beside(tree, machine.weights).resolve()))
        if machine.weights
        else machine
        for machine in protocol.machines
    )
    return protocol.changed(machines=machines)


def gather(
    tree: Tree,
    machines: Sequence[Machine],
    prior: str | None,
    decoder: Decoder,
    items: Iterable[Item],
    seats: Sequence[Seat],
    practice: Sequence[Item] = (),
    answers: Sequence[str] | None = None,
) -> InputFiles:
    """Read the machines' vote tables and the prior, which lie beside the protocol's file."""
    inputs, faults, items = InputFiles(), list[Fault](), list(items)
    for machine in machines:
        try:
            if machine.votes:
                table = _read_votes(beside(tree, machine.votes), items, practice, answers)
                if any(item.scene not in table.votes.get(item.target, {}) for item in practice):
                    inputs.lacks_practice = machine.votes
                inputs.files[votes_file(machine.name)] = table.model_dump_json().encode()
        except InputError as error:
            faults += error.faults
    try:
        if prior:
            inputs.add_prior(beside(tree, prior), decoder, seats)
    except InputError as error:
        faults += error.faults
    if faults:
        raise InputError(*faults)
    return inputs


def refuse_unreal_prior(inputs: InputFiles, data: str) -> None:
    """Refuse a real session that would start from a simulated or rehearsed prior."""
    if data == "real" and inputs.prior_data not in (None, "real", "pilot"):
        raise refusal(
            f"the protocol's prior was trained on {inputs.prior_data} data, which must not shape a "
            "real session; train one on real sessions, or remove learning.prior"
        )


def _key(image: str) -> str:
    return composed(image).replace("\\", "/").removeprefix("./").lower()


def _read_votes(
    path: Path, items: Sequence[Item], optional: Sequence[Item], answers: Sequence[str] | None
) -> VoteList:
    """A row names its image as the manifest does, or by file name alone where that is clear."""
    known = ("image", "vote", "weight", "p_present")
    sheet = Sheet(path, known, max_rows=MAX_SCENES, max_mb=MAX_MANIFEST_MB)
    sheet.require("image", "vote")
    sheet.expect("vote", answers)
    rows: dict[str, Listed] = {}
    unweighted = []
    for row in sheet.rows:
        cells = sheet.cells(row, ("image", "vote"))
        name = _key(cells["image"])
        vote, weight = (
            sheet.label(row, cells, "vote", needed=True),
            sheet.number(row, cells, "weight", 0, 1),
        )
        p_present = sheet.number(row, cells, "p_present", 0, 1)
        unweighted += [] if sheet.given(cells, "weight") else [row]
        listed = Listed(
            present=bool(vote), weight=1 if weight is None else weight, p_present=p_present
        )
        if rows.setdefault(name, listed) != listed:
            sheet.fault(
                row, f"{cells['image']} has another vote further up; keep one row for it", "twice"
            )
    for row in unweighted if len(unweighted) < len(sheet.rows) else ():
        sheet.fault(row, "weight is empty, though other rows have one; give it, from 0 to 1")
    sharing = defaultdict(set)
    for item in items:
        sharing[PurePosixPath(_key(item.image)).name].add(item.image)
    votes: dict[str, dict[str, Listed]] = defaultdict(dict)
    missing = []
    for place, item in enumerate((*items, *optional)):
        short = PurePosixPath(_key(item.image)).name
        found = rows.get(_key(item.image)) or (
            rows.get(short) if sharing[short] <= {item.image} else None
        )
        if found:
            votes[item.target][item.scene] = found
        elif place < len(items):
            missing.append(item.image)
    if missing:
        sheet.fault(
            sheet.header, f"{len(missing)} scenes have no row, such as {missing[0]}; add them"
        )
    sheet.finish()
    return VoteList(votes=votes)


def hashed_pictures(tree: Tree, protocol: Protocol) -> tuple[Protocol, dict[str, Path]]:
    """Return the protocol with each picture named by its content hash, and the files by that."""
    files, faults = dict[str, Path](), list[Fault]()

    def hashed(texts: Texts | None, *section: str | int) -> Texts | None:
        if not texts or not texts.pictures:
            return texts
        pages = list(texts.instructions or ())
        for index, page in enumerate(pages):
            try:
                if page.image:
                    check_image(path := beside(tree, page.image))
                    files[key := content_hash(path)] = path
                    pages[index] = page.changed(image=key)
            except InputError as error:
                place = (*section, "texts", "instructions", index, "image")
                faults.extend(tree.fault(place, f"{page.image}: {f.message}") for f in error.faults)
        return texts.model_copy(update={"instructions": tuple(pages)})

    conditions = tuple(
        condition.changed(texts=hashed(condition.texts, "conditions", index))
        for index, condition in enumerate(protocol.conditions)
    )
    protocol = protocol.changed(texts=hashed(protocol.texts), conditions=conditions)
    if faults:
        raise InputError(*faults)
    return protocol, files
