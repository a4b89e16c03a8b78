"""Pages that only a browser can build, in Chromium with no network of its own."""
