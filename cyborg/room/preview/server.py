"""Serves the preview's page, which asks for news several times a second."""

import io
import threading
from collections import OrderedDict
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from cyborg.protocol.rig import MOST_SEATS
from cyborg.room.preview.draft import Draft
from cyborg.room.preview.view import PlanView, Still
from cyborg.util.errors import InputError

_MOST_STILLS = 500
_TEMPLATES = Environment(
    loader=PackageLoader("cyborg.room.preview", "web"), autoescape=True, undefined=StrictUndefined
)


class Preview:
    """A screen is painted only when the page asks for it, and under a name that it can keep."""

    def __init__(self, draft: Draft, screen_px: tuple[int, int]) -> None:
        self._draft, self._screen_px = draft, screen_px
        self._view: PlanView | None = None
        self._stills: OrderedDict[str, Still] = OrderedDict()
        self._one_at_a_time = threading.Lock()
        page = Path(__file__).parent / "web" / "page.html"
        routes = [
            Route("/", lambda _: FileResponse(page)),
            Route("/view", self._news),
            Route("/screens/{name}.png", self._picture),
        ]
        self.app = Starlette(routes=routes)

    def _news(self, request: Request) -> Response:
        with self._one_at_a_time:
            self._draft.refresh()
            if request.query_params.get("have") == (version := str(self._draft.version)):
                return Response(status_code=204)
            try:
                shown = self._shown(request)
            except InputError as error:
                shown = {"view": None, "refusal": str(error)}
            text = _TEMPLATES.get_template("view.html").render(draft=self._draft, **shown)
            return HTMLResponse(text, headers={"X-Version": version, "Cache-Control": "no-store"})

    def _shown(self, request: Request) -> dict[str, object]:
        """A choice that a save has taken away gives way to the nearest that is left."""
        if (plan := self._draft.plan) is None:
            return {"view": None, "refusal": ""}
        if self._view is None or self._view.plan is not plan:
            self._view = PlanView(plan, self._screen_px)
        view, asked = self._view, request.query_params

        def number(name: str, usual: int, most: int) -> int:
            text = asked.get(name, "")[:9]
            return min(max(int(text), 1), most) if text.isdecimal() else usual

        condition = asked.get("condition")
        condition = condition if condition in view.conditions else view.conditions[0]
        scene, people = (
            number("scene", 1, len(view.scenes)),
            number("people", view.people, MOST_SEATS),
        )
        visit = number("visit", 1, view.visits)
        stills = view.stills(condition, scene - 1, people, visit)
        for still in stills:
            self._stills[still.name] = still
            self._stills.move_to_end(still.name)
        while len(self._stills) > max(_MOST_STILLS, len(stills)):
            self._stills.popitem(last=False)
        return {
            "view": view,
            "condition": condition,
            "scene": scene,
            "people": people,
            "visit": visit,
            "timeline": list(view.timeline(condition, scene - 1)),
            "parts": [(p, list(own)) for p, own in groupby(stills, lambda s: s.frame.part)],
        }

    def _picture(self, request: Request) -> Response:
        with self._one_at_a_time:
            try:
                picture = self._stills[request.path_params["name"]].picture()
            except (KeyError, InputError):
                return Response(status_code=404)
        picture.save(png := io.BytesIO(), "PNG", compress_level=1)
        kept = {"Cache-Control": "private, max-age=86400, immutable"}
        return Response(png.getvalue(), media_type="image/png", headers=kept)
