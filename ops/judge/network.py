"""The reader: the pretrained model's upper layers, and the heads on them."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ops.judge.base import FROZEN_LAYERS, LAYERS, WIDTH, Layer, export
from pulse.judge.embedded.page import Flag, Zone
from pulse.judge.embedded.reader import (
    OUTPUTS,
    READER,
    SLOTS,
    Act,
    Alarm,
    Holds,
    Language,
    Relation,
    SpanRole,
    StockVerb,
)

_UNIT, _PAIR = 256, 128
_HIDDEN = -1e4


class Network(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(weights, number) for number in range(FROZEN_LAYERS, LAYERS))
        self.flags = nn.Linear(len(Flag), WIDTH, bias=False)
        nn.init.normal_(self.flags.weight, std=0.04)
        # Flags that few tokens have can start loud without drowning what the layers have learned.
        nn.init.normal_(self.flags.weight[:, Flag.PREVIOUS : Flag.MAIL], std=0.11)
        self.dropout = nn.Dropout(0.1)
        self.weight_in_unit = nn.Linear(WIDTH, 1)
        self.unit = nn.Linear(2 * WIDTH + len(Flag), SLOTS * _UNIT)
        self.acts, self.deeds, self.alarms, self.relations, self.sounds = (
            nn.Linear(_UNIT, size) for size in (len(Act), len(StockVerb), len(Alarm), len(Relation), 1)
        )
        self.effects = nn.Linear(_UNIT, len(Relation))
        self.holds = nn.Linear(_UNIT, len(Holds))
        self.language = nn.Sequential(nn.Linear(WIDTH, _PAIR), nn.GELU(), nn.Linear(_PAIR, len(Language)))
        self.link_from, self.link_to, self.pointer = (nn.Linear(_UNIT, _PAIR) for _ in range(3))
        self.links = nn.Linear(2 * _PAIR, 1)
        self.token = nn.Linear(WIDTH + len(Flag), _PAIR)
        self.zone = nn.Embedding(len(Zone), _PAIR)
        self.roles = nn.Linear(_PAIR, 2 * len(SpanRole))

    def forward(self, states: Tensor, flags: Tensor, zones: Tensor) -> tuple[Tensor, ...]:
        """Pages by tokens, and for `zones` pages by units by tokens. Padding has no flags, and is inside no unit."""
        is_token = flags.amax(2)
        in_message = flags[..., Flag.TEXT, None] + flags[..., Flag.SUBJECT, None]
        language = (self.language(states) * in_message).sum(1) / in_message.sum(1).sqrt()
        states = self.dropout(states) + self.flags(flags)
        for layer in self.layers:
            states = layer(states, (1 - is_token)[:, None, None] * _HIDDEN)
        states = self.dropout(states)
        message = (states * in_message).sum(1) / in_message.sum(1)

        inside = (zones == Zone.INSIDE.value).float()
        shares = torch.softmax(self.weight_in_unit(states).transpose(1, 2) + (1 - inside) * _HIDDEN, 2)
        unit_flags = shares @ flags
        pooled = torch.cat([shares @ states, message[:, None].expand(-1, zones.shape[1], -1), unit_flags], 2)
        slots = functional.gelu(self.unit(pooled)).reshape(zones.shape[0], -1, SLOTS, _UNIT)
        units = slots[:, :, 0]
        is_sentence = (inside * in_message.transpose(1, 2)).amax(2, keepdim=True)

        source, target = self.link_from(slots)[:, :, :, None], self.link_to(units)[:, None, None]
        tokens = self.token(torch.cat([states, flags], 2))[:, None] + self.zone(zones)
        roles = self.roles(torch.relu(tokens[:, :, None] + self.pointer(slots)[:, :, :, None]))
        roles = roles + (1 - is_token)[:, None, None, :, None] * _HIDDEN
        links = self.links(torch.cat([torch.relu(source + target), source * target], 4))[..., 0]
        # What befalls a job rests on what the sentences that are about it do.
        effects = self.effects(units)
        about = torch.softmax(links[:, :, 0] + (1 - is_sentence) * _HIDDEN, 1).transpose(1, 2)
        relations = is_sentence * effects + (1 - is_sentence) * (self.relations(units) + about @ effects)
        return (
            self.acts(slots),
            self.deeds(slots),
            self.alarms(units),
            relations,
            self.sounds(units)[..., 0],
            torch.logsumexp(self.holds(units) + (1 - is_sentence) * _HIDDEN, 1),
            language,
            links,
            roles.reshape(zones.shape[0], zones.shape[1], SLOTS, -1, len(SpanRole), 2),
        )

    def write(self, folder: Path) -> None:
        inputs = {
            "states": torch.zeros(1, 7, WIDTH),
            "flags": torch.ones(1, 7, len(Flag)),
            "zones": torch.zeros(1, 3, 7, dtype=torch.int64),
        }
        axes = {"states": {1: "tokens"}, "flags": {1: "tokens"}, "zones": {1: "units", 2: "tokens"}}
        export(self, inputs, axes, list(OUTPUTS), folder / READER)
