"""What setup has been told so far, and saving it."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import InlineTable

from anyy.conversation.entries import Effort
from anyy.conversation.errors import Invalid
from anyy.models import providers
from anyy.models.presets import PRESETS
from anyy.models.providers import Provider
from anyy.models.trial import Draft
from anyy.profile import key_file
from anyy.profile.editing import edit_settings, key_in
from anyy.profile.profile import Profile
from anyy.profile.settings.models import ProviderSettings

KEY = re.compile(r"[!-&(-\[\]-~]+")  # printable ASCII, without what `.env` would need escaped


@dataclass
class Choice:
    profile: Profile
    name: str  # the provider's
    changes: dict[str, Any] = field(default_factory=dict)  # to its table; None removes a key
    new_keys: dict[str, str] = field(default_factory=dict, repr=False)
    model: str = ""
    effort: Effort | None = None

    @property
    def table(self) -> ProviderSettings:
        saved = providers.table_of(self.name, self.profile.settings)
        return msgspec.structs.replace(saved, **self.changes)

    @property
    def provider(self) -> Provider:
        providers.describe(self.name, self.table)  # its error says nothing of a file
        return providers.find(self.name, self.draft())

    @property
    def full_name(self) -> str:
        return f"{self.name}/{self.model}"

    def draft(self) -> Profile:
        saved = self.profile.settings
        settings = msgspec.structs.replace(
            saved, providers={self.name: self.table}, effort=self.effort or saved.effort
        )
        return Draft(self.profile.paths, settings, self.new_keys)

    def set_address(self, base_url: str) -> None:
        preset = PRESETS.get(self.name)
        before = self.table.base_url or (preset.base_url if preset else "")
        if providers.origin(base_url) != providers.origin(before):
            self.changes["api_key_env"] = None  # that key was given for the old host
        if base_url != before:
            self.changes["base_url"] = base_url

    def set_key(self, key: str) -> None:
        if not KEY.fullmatch(key := key.strip().strip("\"'")):
            raise Invalid("That is no key: it is empty, or holds a space or an odd character.")
        variable = self.provider.key_variable
        if variable is None:
            stem = re.sub(r"\W", "_", self.name.upper())
            taken = providers.key_variables(self.profile.settings).union(self.profile.keys())
            candidates = [f"{stem}_API_KEY", *(f"{stem}_{n}_API_KEY" for n in range(2, 100))]
            variable = self.changes["api_key_env"] = next(c for c in candidates if c not in taken)
        self.new_keys = {variable: key}

    def save(self) -> None:
        """A key from the environment is saved too, since a running gateway may not have it."""
        provider, paths = self.provider, self.profile.paths
        with edit_settings(paths) as document:
            document[key_in(document, "model")] = self.full_name
            if self.effort:
                document[key_in(document, "effort")] = self.effort
            self._change_table(document)
            if provider.key_variable and provider.key:
                key_file.save(paths, {provider.key_variable: provider.key})

    def _change_table(self, document: Any) -> None:
        if self.table == providers.table_of(self.name, self.profile.settings):
            return
        key = key_in(document, "providers")
        tables = document.get(key, {})
        if key_in(tables, self.name) not in tables:
            new = {name: value for name, value in self.changes.items() if value is not None}
            if isinstance(tables, InlineTable):
                tables[self.name] = new
            else:  # a header of its own at the end is valid however the others are written
                document.append(key, tomlkit.table(is_super_table=True).add(self.name, new))
            return
        table = tables[key_in(tables, self.name)]
        for name, value in self.changes.items():
            if value is None:
                table.pop(key_in(table, name), None)
            else:
                table[key_in(table, name)] = value
