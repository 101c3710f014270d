"""A display of the tests' own, and `bough view` on it, worked by keys and mouse."""

import ctypes
import os
import re
import subprocess
import time
import tomllib

import numpy as np
from matplotlib.image import imread

WIDTH, HEIGHT = 900, 880


def read_picture(path):
    return np.round(255 * imread(path)[..., :3]).astype(int)


def eventually(probe):
    """The first true value of `probe`. The limit is only there to end a test that has hung."""
    limit = time.monotonic() + 120
    while not (value := probe()):
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.02)
    return value


class Desktop:
    def __init__(self, folder):
        self.folder = folder
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", folder]
        self.server = subprocess.Popen(
            [*command, "-screen", "0", f"{WIDTH}x{HEIGHT}x24"], stdout=subprocess.PIPE, text=True
        )
        self.environment = os.environ | {"DISPLAY": ":" + self.server.stdout.readline().strip()}

    def close(self):
        self.server.terminate()
        self.server.communicate()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=False
        ).stdout

    def drop(self, *files):
        """As a file manager does, by the XDND protocol. An event is 24 longs, whose places Xlib.h gives."""
        xlib, long = ctypes.CDLL("libX11.so.6"), ctypes.c_long

        def call(name, *words):
            function = getattr(xlib, name)
            function.restype = long
            return function(*(long(word) if isinstance(word, int) else word for word in words))

        def atom(name):
            return call("XInternAtom", display, name.encode(), 0)

        def send(*fields):
            call("XSendEvent", display, target, 0, 0, (long * 24)(fields[0], 0, 0, 0, target, *fields[1:]))

        client_message, selection_request, selection_notify = 33, 30, 31
        display = call("XOpenDisplay", self.environment["DISPLAY"].encode())
        target = int(self.xdotool("search", "--name", "Bough"))
        source = call(
            "XCreateSimpleWindow", display, call("XDefaultRootWindow", display), 0, 0, 1, 1, 0, 0, 0
        )
        call("XSetSelectionOwner", display, atom("XdndSelection"), source, 0)
        send(client_message, atom("XdndEnter"), 32, source, 5 << 24, atom("text/uri-list"))
        send(client_message, atom("XdndDrop"), 32, source)
        event = (long * 24)()
        eventually(lambda: call("XCheckTypedEvent", display, selection_request, event) & 1)
        selection, kind, place = event[6:9]
        uris = "".join(file.as_uri() + "\r\n" for file in files).encode()
        call("XChangeProperty", display, target, place, kind, 8, 0, uris, len(uris))
        send(selection_notify, selection, kind, place)
        eventually(lambda: call("XCheckTypedEvent", display, client_message, event) & 1)  # XdndFinished
        call("XCloseDisplay", display)

    def screen(self):
        pixels = np.fromfile(self.folder / "Xvfb_screen0", np.uint8)[-4 * WIDTH * HEIGHT :]
        return pixels.reshape(HEIGHT, WIDTH, 4)[..., 2::-1].astype(int)


class Viewer:
    def __init__(self, desktop, bough, *words, **settings):
        self.desktop, self.folder, self.log = desktop, bough.folder, bough.folder / "view.log"
        command = bough.command("view", *words, "--size", f"{WIDTH}x{HEIGHT}", **settings)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=desktop.environment, stderr=log)

    def __enter__(self):
        eventually(lambda: " - Bough" in self.title())
        self.do("mousemove", 600, 100)
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None and self.process.poll() is None:
                self.press("q")
                assert self.process.wait(120) == 0, self.log.read_text()
        finally:
            self.process.kill()
            self.process.wait()

    def do(self, *words):
        self.desktop.xdotool(*words)

    def press(self, *keys):
        self.do("key", *keys)

    def click(self, x, y):
        self.do("mousemove", x, y, "click", 1)

    def drag(self, start, end, button=1):
        self.do("mousemove", *start, "mousedown", button, "mousemove", *end, "mouseup", button)

    def title(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.desktop.xdotool("search", "--name", "Bough", "getwindowname").strip()

    def shows(self, name):
        eventually(lambda: re.match(re.escape(name) + "(,| -)", self.title()))

    def paused_time(self):
        found = re.search(r"paused at ([\d.]+) s", self.title())
        return found and float(found[1])

    def pauses_at(self, seconds):
        eventually(lambda: (now := self.paused_time()) is not None and abs(now - seconds) < 1e-3)

    def play_until(self, seconds):
        """From a pause, to one at that time or a little after."""
        while (now := eventually(self.paused_time)) < seconds:
            self.press("space")
            eventually(lambda: self.paused_time() != now)
            time.sleep(0.2)
            self.press("space")

    def saved(self, key):
        def names():
            return re.findall(r"^Saved (.+)\n", self.log.read_text(), re.MULTILINE)

        count = len(names())
        self.press(key)
        return self.folder / eventually(lambda: names()[count:])[0]

    def experiment(self):
        return tomllib.loads(self.saved("ctrl+s").read_text())

    def picture(self):
        self.experiment()  # waits for all that was asked before
        return read_picture(self.saved("s"))
