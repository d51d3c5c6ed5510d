"""Request a project's pages by name, and read what comes back."""

import html
import re

from django.urls import reverse


class Visitor:
    """Keyword arguments are the query of a GET and the form of a POST."""

    def __init__(self, client, project, headers=None):
        self.client, self.project, self.headers = client, project, headers

    def url(self, name, *arguments):
        return reverse(f"dashboard:{name}", args=[self.project.slug, *arguments])

    def htmx(self, target, on=""):
        """The same visitor, as htmx asking to fill `#target` of the page at `on`."""
        page = f"http://testserver{on}"
        headers = {"HX-Request": "true", "HX-Target": target, "HX-Current-URL": page}
        return Visitor(self.client, self.project, headers)

    def get(self, name, /, *arguments, **query):
        return self.client.get(self.url(name, *arguments), query, headers=self.headers)

    def post(self, name, /, *arguments, **form):
        return self.client.post(self.url(name, *arguments), form, headers=self.headers)


def text_of(reply):
    """The words of a page, or of a piece of its markup."""
    markup = reply if isinstance(reply, str) else reply.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def error_beside(reply, field):
    return text_of(re.search(rf'id="\w+?_{field}_error".*?>(.*?)</div>', reply.text, re.S)[1])


def snippet(reply, id):
    return html.unescape(re.search(rf'<code id="{id}">(.*?)</code>', reply.text, re.S)[1])


def link(reply, rel):
    found = re.search(rf'rel="{rel}" href="(.*?)"', reply.text)
    return found and html.unescape(found[1])


def filled(reply, **typed):
    """The form's hidden fields, as a browser would send them back, with what was typed."""
    hidden = re.findall(r'<input type="hidden" name="([\w-]+)"(?: value="([^"]*)")?', reply.text)
    return {name: html.unescape(value) for name, value in hidden} | typed


def follow(visitor, reply, words):
    """Go where the first link with these words leads."""
    links = re.findall(r'<a [^>]*?href="(.*?)".*?>(.*?)</a>', reply.text, re.S)
    address = html.unescape(next(address for address, label in links if words in text_of(label)))
    return visitor.client.get(reply.request["PATH_INFO"] * address.startswith("?") + address)
