"""The services keep the promises that other tests rest on."""

import socket
from urllib.request import Request, urlopen

import pytest
import sqlalchemy

from fleet_pipeline_tests.services.redis import Redis


def test_postgres_keeps_its_data_through_a_restart(postgres):
    engine = sqlalchemy.create_engine(postgres.create_database(), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE notes AS SELECT 'é🚚' AS note")
    postgres.stop()
    try:
        with pytest.raises(sqlalchemy.exc.OperationalError):
            engine.connect()
    finally:
        postgres.start()
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT length(note) FROM notes").scalar() == 2


def test_a_server_leaves_nothing_behind(redis):
    with Redis() as server, socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"PING\r\n")
        assert connection.recv(16) == b"+PONG\r\n"
    assert not server.is_ready()
    assert not server.folder.exists()
    assert redis.is_ready()


def test_the_webhook_receiver_collects_posts(webhook):
    urlopen(Request(webhook.url, b'{"text": "held"}')).close()
    assert [request.json() for request in webhook.requests] == [{"text": "held"}]
