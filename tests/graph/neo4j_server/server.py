"""A real Neo4j on loopback, from the jars that `pom.xml` names."""

import socket
import subprocess
import time
from contextlib import contextmanager

from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

PASSWORD = "only-for-these-tests"
SETTINGS = """
server.default_listen_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{port}
server.http.enabled=false
server.memory.pagecache.size=64m
dbms.usage_report.enabled=false
client.allow_telemetry=false
db.tx_log.preallocate=false
"""


@contextmanager
def running_neo4j(jars, home):
    """Yield its address and a driver."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "neo4j.conf").write_text(SETTINGS.format(port=port))
    java = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
    entry = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home}"]
    uri, log = f"bolt://127.0.0.1:{port}", home / "output.log"
    with log.open("w") as output:
        server = subprocess.Popen([*java, *entry], stdout=output, stderr=output)
    try:
        while not _set_password(uri):
            assert server.poll() is None, log.read_text()
            time.sleep(1)
        with GraphDatabase.driver(uri, auth=("neo4j", PASSWORD)) as driver:
            yield uri, driver
    finally:
        server.kill()
        server.wait()


def _set_password(uri):
    try:
        with (
            GraphDatabase.driver(uri, auth=("neo4j", "neo4j")) as driver,
            driver.session(database="system") as session,
        ):
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
            session.run(change, new=PASSWORD).consume()
    except (DriverError, Neo4jError):
        return False
    return True
