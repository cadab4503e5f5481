"""A mail server that collects what it is sent."""

import ssl
import tempfile
from email import message_from_bytes, policy
from pathlib import Path
from urllib.parse import quote

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from fleet_pipeline_tests.services.process import HOST, free_port


class SmtpServer:
    """`tls` is None, "starttls" or "implicit", and `login` a (user, password) pair.

    `messages` holds each EmailMessage, and `recipients` its envelope. Addresses in `unknown` are refused.
    """

    def __init__(self, tls=None, login=None, certified_name=HOST):
        self.tls, self.login, self.certified_name = tls, login, certified_name
        self.port = free_port()
        self.messages, self.recipients, self.logins, self.unknown = [], [], [], set()
        self._controller = None
        user = f"{quote(login[0], safe='')}:{quote(login[1], safe='')}@" if login else ""
        self.url = f"{'smtps' if tls == 'implicit' else 'smtp'}://{user}{HOST}:{self.port}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="fleet-smtp-")
        self.environment = {"FLEET_SMTP_URL": self.url}
        self._context = None
        if self.tls:
            authority, authority_file = trustme.CA(), Path(self._folder.name, "authority.pem")
            authority.cert_pem.write_to_path(authority_file)
            self.environment["SSL_CERT_FILE"] = str(authority_file)
            self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(self.certified_name).configure_cert(self._context)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        self._controller = self._controller or self._serve()

    def stop(self):
        controller, self._controller = self._controller, None
        if controller:
            controller.stop()

    def _serve(self):
        controller = Controller(
            self,
            hostname=HOST,
            port=self.port,
            server_hostname="localhost",
            ready_timeout=60,
            ssl_context=self._context if self.tls == "implicit" else None,
            tls_context=self._context if self.tls == "starttls" else None,
            require_starttls=self.tls == "starttls",
            authenticator=self._authenticate,
            auth_require_tls=self.tls == "starttls",
        )
        controller.start()
        return controller

    def _authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == self.login, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.login and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address in self.unknown:
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients.append(envelope.rcpt_tos)
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
