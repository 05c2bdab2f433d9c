"""Downloads a published file, and keeps it only if its hash is the published one."""

import logging
import time
from pathlib import Path
from urllib.parse import quote

import pooch
import requests

from cyborg.util.errors import refusal

_TIMEOUT_S, _AGAIN_IN_S = 30, 0.5
_GO_ON = "The files so far are kept, and the same command goes on from them"


def download(folder_url: str, sha256: str, file: Path, tries: int = 3) -> None:
    """Fetch the file of that name from a folder on the web, unless a sound copy is here."""
    url = f"{folder_url.rstrip('/')}/{quote(file.name)}"
    file.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_S)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", file.name, file.parent, downloader=downloader)
        return None
    except requests.HTTPError as error:
        answer = error.response
        status = error if answer is None else f"{answer.status_code} {answer.reason}"
        problem = f"the server answered {status}; try later, or name a mirror with --url"
    except requests.RequestException as error:
        # requests marks an address that it cannot parse as a ValueError too.
        if isinstance(error, ValueError):
            raise refusal(
                f"{url} is not a web address; give --url as https://HOST/FOLDER"
            ) from None
        if tries > 1:
            time.sleep(_AGAIN_IN_S)
            return download(folder_url, sha256, file, tries - 1)
        problem = (
            f"the connection failed ({type(error).__name__}); check the network, "
            "or name a mirror with --url"
        )
    except ValueError:
        problem = (
            "its SHA-256 checksum is not that of the published file, so it was discarded; "
            "try again, or name another mirror with --url"
        )
    raise refusal(f"{url}: {problem}. {_GO_ON}.")
