"""A bake's preview in headless Chromium, driven through its DevTools pipe as a hand would drive it."""

import base64
import io
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from posing import Floats, Pose

WATCH = Path(__file__).parents[1] / "engines" / "watch_page.js"


class Chromium:
    def __init__(self, profile: Path) -> None:
        options = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}", "--no-first-run"]
        options += [
            "--use-angle=swiftshader",
            "--enable-unsafe-swiftshader",
            "--disable-background-networking",
        ]
        options += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
        options += ["--no-sandbox"] * (os.geteuid() == 0)  # it does not start as root otherwise
        # It reads descriptor 3 and writes to 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *options]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.sent = bytearray(), 0
        self.events: list[dict[str, Any]] = []

    def close(self) -> None:
        with self.process:
            self.call("Browser.close")

    def receive(self) -> dict[str, Any]:
        while (end := self.unread.find(0)) < 0:
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has stopped"
            self.unread += more
        message = json.loads(self.unread[:end])
        del self.unread[: end + 1]
        return message

    def call(self, method: str, session: str | None = None, **params: Any) -> dict[str, Any]:
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params} | (
            {"sessionId": session} if session else {}
        )
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.sent:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]


class Page:
    """Its time passes only in run() and look(). It opens at the time 0."""

    def __init__(
        self, chromium: Chromium, file: Path, size: tuple[int, int] = (1000, 640), **sliders: float
    ) -> None:
        self.chromium = chromium
        self.target = chromium.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = chromium.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=size[0],
            height=size[1],
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("Page.addScriptToEvaluateOnNewDocument", source=WATCH.read_text())
        self.call("Page.navigate", url=file.resolve().as_uri())
        self.evaluate(
            "Promise.race([watch.started, new Promise(done => setTimeout(done, 30000))]).then(() => 0)"
        )
        assert self.text_of("#fault") == ""
        self.slide(**sliders)
        self.run(1, 0)

    def close(self) -> None:
        self.chromium.call("Target.closeTarget", targetId=self.target)

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        return self.chromium.call(method, self.session, **params)

    def evaluate(self, code: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def events(self, method: str) -> list[dict[str, Any]]:
        own = [event for event in self.chromium.events if event.get("sessionId") == self.session]
        return [event["params"] for event in own if event["method"] == method]

    def complaints(self) -> list[Any]:
        """Less the driver's advice on the speed of reading back."""
        logged = [one["entry"]["text"] for one in self.events("Log.entryAdded")]
        logged = [text for text in logged if "performance" not in text.lower()]
        return logged + self.events("Runtime.consoleAPICalled") + self.events("Runtime.exceptionThrown")

    def text_of(self, selector: str) -> str:
        return self.evaluate(f"document.querySelector('{selector}').textContent")

    def box_of(self, selector: str) -> dict[str, float]:
        return self.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def slide(self, **values: float) -> None:
        for name, value in values.items():
            self.evaluate(f"Object.assign(document.getElementById('{name}'), {{value: {value}}}).oninput()")

    def mouse(self, action: str, place: Floats) -> None:
        """The action is Pressed, Moved or Released, with the left button."""
        x, y = map(float, place)
        held = int(action != "Released")
        self.call(
            "Input.dispatchMouseEvent",
            type=f"mouse{action}",
            x=x,
            y=y,
            button="left",
            buttons=held,
            clickCount=1,
        )

    def click(self, selector: str) -> None:
        box = self.box_of(selector)
        for action in ("Pressed", "Released"):
            self.mouse(action, np.array([box["x"] + 5, box["y"] + 5]))

    def run(self, frames: int, dt: float) -> None:
        self.evaluate(f"watch.run({frames}, {dt})")

    def look(self, dt: float = 0) -> list[Pose]:
        """Draws a frame, and gives the plant of each view from the left."""
        draws = self.evaluate(f"watch.look({dt})")
        poses = []
        for left in sorted({draw["left"] for draw in draws}):
            own = [draw for draw in draws if draw["left"] == left]
            projection, view = (np.reshape(own[0][name], (4, 4)) for name in ("projection", "view"))
            self.to_clip = view @ projection
            # A clip space's depth keeps few digits, and its w tells the same.
            clip = np.concatenate([draw["clip"] for draw in own]).reshape(-1, 4)[:, [0, 1, 3]]
            moved = (clip - self.to_clip[3, [0, 1, 3]]) @ np.linalg.inv(self.to_clip[:3, [0, 1, 3]])
            poses.append(Pose(np.concatenate([draw["rest"] for draw in own]).reshape(-1, 3), moved))
        return poses

    def pixel_of(self, place: Floats) -> Floats:
        """In the left view, as it was at the last look."""
        box, (x, y, _, w) = self.box_of("#baked"), np.append(place, 1) @ self.to_clip
        return np.array(
            [box["x"] + box["width"] * (1 + x / w) / 2, box["y"] + box["height"] * (1 - y / w) / 2]
        )

    def screenshot(self) -> Image.Image:
        data = self.call("Page.captureScreenshot")["data"]
        return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
