"""The machine's own Chromium, for the tests of every page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Chromium heeds only the last such list, so this one repeats what matters of Playwright's.
_FEATURES_OFF = (
    # Each window would load two hidden pages for its address bar, and so cost three times as much.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    "PreloadTopChromeWebUI",
    # These make a process or a frame anew, where the last would do.
    *("RenderDocument", "SpareRendererForSitePerProcess"),
    # These reach for the network.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PreconnectToSearch", "Translate"),
    # These upset Playwright.
    *("AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades"),
    *("PaintHolding", "ThirdPartyStoragePartitioning"),
)


@contextmanager
def launched(*flags):
    lean = "--disable-gpu", "--disable-quic", f"--disable-features={','.join(_FEATURES_OFF)}"
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=[*lean, *flags])
