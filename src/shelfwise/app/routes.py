"""The addresses that the app answers. Each reads only the fits that are already in memory."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from shelfwise.app import rendering
from shelfwise.app.form import ELSEWHERE, FieldError, Scenario
from shelfwise.app.page import Page
from shelfwise.errors import InputError
from shelfwise.report.page import render_page

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # the next run may serve another fit at the same address
}


def _messages(error: InputError) -> Mapping[str, str]:
    return error.messages if isinstance(error, FieldError) else {ELSEWHERE: str(error)}


def make_app(pages: Mapping[str, Page]) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from the internet.
    app = FastAPI(openapi_url=None)
    # Another site could point its own name at 127.0.0.1, and then read the answers.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.middleware("http")
    async def guard(
        request: Request, respond: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await respond(request)
        for header, value in _HEADERS.items():
            response.headers.setdefault(header, value)
        return response

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse({"errors": _messages(error)}, 422)

    def asked(name: str, request: Request) -> Scenario:
        if name not in pages:
            raise HTTPException(404, "No fit of that name is being served.")
        return Scenario(pages[name].fields, request.query_params.multi_items())

    @app.get("/")
    def home() -> Response:
        if len(pages) == 1:
            return RedirectResponse(f"/fits/{quote(next(iter(pages)))}")
        return HTMLResponse(rendering.render_home(pages))

    @app.get("/app.js")
    def script() -> Response:
        return Response(rendering.script(), media_type="text/javascript")

    @app.get("/app.css")
    def stylesheet() -> Response:
        return Response(rendering.stylesheet(), media_type="text/css")

    @app.get("/fits/{name}")
    def page(name: str, request: Request) -> Response:
        scenario = asked(name, request).with_defaults()
        try:
            view, errors = pages[name].view(scenario), dict[str, str]()
        except InputError as error:
            view, errors = None, dict(_messages(error))
        return HTMLResponse(rendering.render_scenario(pages, name, scenario, view, errors))

    @app.get("/fits/{name}/report")
    def report(name: str, request: Request) -> Response:
        scenario = asked(name, request)
        try:
            answer = pages[name].full_answer(scenario)
        except InputError:  # the page shows why
            return RedirectResponse(f"/fits/{quote(name)}?{request.url.query}")
        # A report carries the rest of its policy, so that it can be saved and sent on.
        policy = {"Content-Security-Policy": "frame-ancestors 'none'"}
        return HTMLResponse(render_page(answer), headers=policy)

    @app.get("/api/fits")
    def fits() -> Response:
        return JSONResponse([_described(name, page) for name, page in pages.items()])

    @app.get("/api/fits/{name}")
    def answer(name: str, request: Request) -> Response:
        scenario = asked(name, request)
        view = pages[name].view(scenario)
        return JSONResponse(
            {
                "headline": view.story.headline,
                "result": view.answer.to_dict(),
                "view": rendering.pieces(view, scenario),
            }
        )

    return app


def _described(name: str, page: Page) -> dict[str, Any]:
    fields = [asdict(field) for field in page.fields]
    return {"name": name, "analysis": page.analysis, "question": page.question, "fields": fields}
