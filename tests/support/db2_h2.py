"""Serves H2's connections from a process of their own: a JVM and pytest fight over signals."""

import sys
from multiprocessing.managers import BaseManager
from typing import NamedTuple

JAR = "/usr/share/java/h2.jar"


class Outcome(NamedTuple):
    count: int = 0
    columns: tuple = ()
    """The name and the type of each."""
    rows: tuple = ()
    """Of text, bytes and None."""
    error: tuple = ()
    """The SQLSTATE and the message."""


class Jdbc:
    def __init__(self, url):
        from jpype import JClass

        self._connection = JClass("java.sql.DriverManager").getConnection(url)
        self._connection.setAutoCommit(False)

    def run(self, sql, rows=((),)):
        """Run a statement once for each row of parameters, going on past those that fail."""
        from jpype import JClass

        count, error = 0, ()
        for row in rows:
            try:
                with self._connection.prepareStatement(sql) as statement:
                    for place, value in enumerate(row, 1):
                        if isinstance(value, bytes):
                            statement.setBytes(place, value)
                        else:
                            statement.setString(place, None if value is None else str(value))
                    if statement.execute():
                        return _read(statement.getResultSet())
                    count += int(statement.getUpdateCount())
            except JClass("java.sql.SQLException") as failure:
                error = error or (failure.getSQLState(), failure.getOriginalMessage())
        return tuple(Outcome(count, error=error))

    def close(self):
        self._connection.close()


def _read(result):
    about = result.getMetaData()
    places = range(1, about.getColumnCount() + 1)
    columns = [(about.getColumnLabel(n), about.getColumnTypeName(n)) for n in places]
    binary = ["BINARY" in type_ for _, type_ in columns]

    def value(place):
        if not binary[place - 1]:
            return result.getString(place)
        content = result.getBytes(place)
        return None if content is None else bytes(content)

    rows = []
    while result.next():
        rows.append([value(place) for place in places])
    return tuple(Outcome(-1, columns, rows))


class Bridge(BaseManager):
    """On a Unix socket: over TCP, each new connection would stall on Nagle's algorithm."""

    def __init__(self, socket, secret):
        super().__init__(socket, secret.encode())


Bridge.register("open", Jdbc)

if __name__ == "__main__":
    import jpype

    options = ("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
    jpype.startJVM(*options, classpath=[JAR], convertStrings=True, interrupt=False)
    Bridge(sys.argv[1], sys.argv[2]).get_server().serve_forever()
