"""The machine's own browsers, driven by Playwright, so that none has to be downloaded."""

import shutil

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}

# Chromium would otherwise start processes for a graphics card, an address bar and the next tab.
UNUSED = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess"
LEAN = ["--disable-gpu", f"--disable-features={UNUSED}"]
# Playwright cannot ask a stock Firefox for reduced motion, which keeps replays from starting by themselves.
PREFERENCES = {"ui.prefersReducedMotion": 1, "dom.ipc.processPrelaunch.enabled": False}


def find_browser(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


def launch(playwright, name, path):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=LEAN)
    # This channel speaks WebDriver BiDi. The default one needs Playwright's patched Firefox.
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=PREFERENCES
    )
