"""The pictures of the instructions, which a session keeps as it does its scenes."""

from pathlib import Path

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.texts import Texts
from cyborg.protocol.yaml_tree import Tree
from cyborg.stimuli.images import check_image, content_hash
from cyborg.study.input_files import beside
from cyborg.util.errors import Fault, InputError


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
        each.changed(texts=hashed(each.texts, "conditions", index))
        for index, each in enumerate(protocol.conditions)
    )
    protocol = protocol.changed(texts=hashed(protocol.texts), conditions=conditions)
    if faults:
        raise InputError(*faults)
    return protocol, files
