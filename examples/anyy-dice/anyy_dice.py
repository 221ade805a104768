import random
from typing import Annotated

from anyy.tools.tool import tool


@tool(asks_first=False)  # without this, each call needs the user's approval
def roll_dice(count: int = 1, sides: Annotated[int, "Faces on each die."] = 6) -> str:
    """Roll up to 100 dice."""
    return ", ".join(str(random.randint(1, sides)) for _ in range(min(count, 100)))
