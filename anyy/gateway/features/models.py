"""The models that there are to choose from."""

from anyy.actors.requests import Line, Parameters
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method
from anyy.models.overview import Overview, overview


class ListModels(Parameters, frozen=True):
    provider: Line | None = None


@method(
    "model.list",
    "{providers: [{name, set_up, ready, problem}], models: [{model, provider, context_window}]}",
)
async def list_models(connection: Connection, params: ListModels) -> Overview:
    """Ask each provider that is set up for its models, or only `provider`. Virtual models come
    first, with a null `provider`."""
    services = connection.gateway.services
    return await overview(services.profile, services.models.transport, params.provider)
