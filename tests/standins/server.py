"""The HTTP server under every stand-in."""

import socket
import threading
from socketserver import ThreadingTCPServer


class LoopbackServer(ThreadingTCPServer):
    """Sleeps until it is called, and stops at once, where `serve_forever` would poll."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self):
        self._thread.start()

    def stop(self):
        if self._stopping:
            return
        self._stopping = True
        with socket.create_connection(self.server_address):  # which wakes the thread
            self._thread.join()
        self.server_close()

    def verify_request(self, *_):
        return not self._stopping

    def _serve(self):
        while not self._stopping:
            self.handle_request()
