"""What all of a gateway's connections share."""

from dataclasses import dataclass

from companion_tools.gateway.help import HelpLine
from companion_tools.gateway.limits import Limits
from companion_tools.plans.judge import Judge
from companion_tools.speech.stages import Stages
from companion_tools.store.database import Store
from companion_tools.store.journal import Journal
from companion_tools.tasks import Errands


@dataclass(frozen=True)
class Services:
    stages: Stages
    judge: Judge
    store: Store
    journal: Journal
    help_line: HelpLine
    errands: Errands
    limits: Limits
