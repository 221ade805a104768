"""What all actors of one gateway share."""

from dataclasses import dataclass, field
from typing import Any

import pykka

from anyy.actors.feeds import Feeds
from anyy.actors.results import Results
from anyy.conversation import present, views
from anyy.conversation.ids import Ids
from anyy.conversation.queues import Queues
from anyy.conversation.state import SessionState
from anyy.models.models import Models
from anyy.profile.profile import Profile
from anyy.store.store import Store
from anyy.tools.toolbox import Toolbox


@dataclass
class Services:
    profile: Profile
    store: Store
    models: Models
    toolbox: Toolbox
    ids: Ids
    feeds: Feeds = field(default_factory=Feeds)
    results: Results = field(init=False)
    directory: pykka.ActorRef[Any] = field(init=False)

    def __post_init__(self) -> None:
        self.results = Results(self.store)

    def view(self, state: SessionState, queues: Queues) -> views.Session:
        notices = [*self.profile.problems.values(), *self.models.notices(state.setting.model)]
        return present.session(state, queues, notices, self.ids.now())
