"""As a package, it closes its browser when its tests end. Playwright's event loop would block later tests."""
