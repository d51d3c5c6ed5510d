"""A browser sends every line break of a form as CRLF, which Django's test client does not."""


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_lines_are_stored_as_typed_and_those_left_alone_are_no_edit(site, dashboard):
    page, (slug, key) = dashboard, site.create_project("Lined")
    sent = {"text": "\nOne\r\nTwo\nThree\n", "metadata": {"note": "a\nb"}}
    with site.client(key) as api:
        record_id = api.post("records", json={"records": [sent]}).json()["records"][0]["id"]

        def edited(field, typed):
            page.goto(f"{site.url}/p/{slug}/records/{record_id}/")
            page.get_by_role("link", name="Edit").click()
            page.get_by_role("textbox", name=field).fill(typed)
            press(page, "Save new version")
            record = api.get(f"records/{record_id}").json()
            return {name: record[name] for name in sent}

        assert edited("Tags", "checked") == sent
        assert edited("Text", "Four\n\nFive") == sent | {"text": "Four\n\nFive"}
