"""The questions that a model answers."""

import enum
from collections.abc import Mapping
from typing import Any, Final, NamedTuple, Self, TypeAlias, Unpack

from . import _core
from ._extra import Extra, gather, snapshot, take_extra
from ._frames import Foreign
from ._history import add_attributes, add_history, own_history
from ._source import Reader, id_list, paired_ids
from ._table import Table
from ._types import (
    Data,
    Handle,
    History,
    Ids,
    IdTypes,
    ListOptions,
    QueryOptions,
    RecommendOptions,
    Side,
)

# No file or table can give this id.
VISITOR = ""

# Options that go to the library as they are.
QUICK = frozenset({"n", "threads", "progress", "where", "diversity", "explain"})

Described: TypeAlias = tuple[Foreign, object]  # a history and attributes


class Everyone(enum.Enum):
    ALL = "all"

    def __repr__(self) -> str:
        return "thawrec.ALL"


ALL: Final = Everyone.ALL
"""In place of ids: every user, or every item."""


class Question(NamedTuple):
    name: str
    side: Side  # of those whom it is asked for


RECOMMEND = Question("recommend", "users")
ASK = Question("ask", "users")
AUDIENCE = Question("audience", "items")


class View:
    """A model with data that training never saw. `Model.with_data` makes one.

    It never changes, so many threads may use it at once.
    """

    __module__ = "thawrec"

    def __init__(
        self, model: Handle, id_types: IdTypes, extras: tuple[Extra, ...] = (), **work: object
    ) -> None:
        self._model = model
        self._id_types = id_types
        self._extras = extras
        self._view = _core.open_view(base=model, extra=gather(*extras), **work)

    def with_data(self, history: Data | None = None, **options: Unpack[QueryOptions]) -> "View":
        """The model with tables of new events, `users` and `items`, to be asked many times.

        Nothing is retrained. For a user, item and event that the model knows, the history's value
        replaces the stored one.
        """
        reader = Reader(options)
        extra = take_extra(reader, history)
        for name in reader.others.keys() - reader.work.keys():
            raise TypeError(f"got an unexpected keyword argument '{name}'")
        extras = (*self._extras, snapshot(extra)) if extra else self._extras
        return View(self._model, self._id_types, extras, **reader.work)

    def __reduce__(self) -> tuple[object, ...]:
        saved = _core.model_to_bytes(model=self._model, progress=False)
        return self._restore, (saved, self._id_types, self._extras)

    @classmethod
    def _restore(cls, saved: bytes, id_types: IdTypes, extras: tuple[Extra, ...]) -> Self:
        return cls(_core.model_from_bytes(saved=saved), id_types, extras)

    def _lists(
        self, question: Question, ids: Foreign, described: Described, options: dict[str, Any]
    ) -> Table:
        is_bare = described[0] is None and described[1] is None and options.keys() <= QUICK
        if is_bare and type(ids) in (str, int):
            asked: object = [ids]
            view = self._view
        else:
            reader = Reader(options)
            asked = None if ids is ALL else reader.ids("ids", VISITOR if ids is None else ids)
            view = self._view_for(question, reader, asked, described)
            options = reader.others
            for name in ("only", "exclude"):
                options[name] = reader.ids(name, options.get(name))
            if isinstance(events := options.get("exclude_events"), str) and events == "none":
                options["exclude_events"] = []
        name, side = question
        table = _core.lists(view=view, question=name, side=side, ids=asked, **options)
        return Table(table, self._id_types, side)

    def _view_for(
        self, question: Question, reader: Reader, asked: object, described: Described
    ) -> Handle:
        """This view, with whatever one call brings."""
        history, attributes = described
        events = None if history is None else own_history(history)
        is_visitor = asked == [VISITOR] and question.side == "users"
        if events is not None and question.side == "items":
            raise TypeError("here history must be a table of users, items and events")
        if is_visitor and history is not None and events is None:
            raise ValueError(
                "a table as history names its own users and items: say whom to answer for, by id "
                "or with thawrec.ALL. A visitor's history is a dict or a list of items"
            )
        extra = take_extra(reader, history if events is None else None)
        base = self._model
        if events is None and attributes is None:
            if not extra:
                return self._view
            return _core.open_view(base=base, extra=gather(*self._extras, extra), **reader.work)
        if not isinstance(asked, list) or len(asked) != 1:
            raise ValueError(
                "a dict or a list as history or attributes describes one id; for many, give tables"
                " as history=, users= and items="
            )
        # Where only this view's items matter, its tables need not be read again.
        has_users = any(each.events is not None or each.users is not None for each in self._extras)
        is_beside = question in (RECOMMEND, ASK) and (is_visitor or not has_users)
        if self._extras and is_beside and not extra:
            base, data = self._view, gather()
        else:
            data = gather(*self._extras, extra)
        if events:
            add_history(data, asked[0], events)
        if attributes is not None:
            add_attributes(data, question.side, asked[0], attributes)
        return _core.open_view(base=base, extra=data, **reader.work)

    def recommend(
        self,
        user: Ids | Everyone | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        attributes: Mapping[str, object] | None = None,
        **options: Unpack[RecommendOptions],
    ) -> Table:
        """Each user's `n` best items: user, rank, item, score, basis, newcomer, and any title.

        user: an id, many ids, or `thawrec.ALL`. An unknown id is answered as a newcomer. With
            None, the list is for a visitor, whom `history` and `attributes` may describe.
        history: {item: rating}, {item: "purchase"}, a list of liked items, or a table of events.
        attributes: such as {"age": 30}.
        options: only, exclude, where, exclude_events, diversity, explain; the tables of attributes
            `users` and `items`; threads, progress.
        """
        return self._lists(RECOMMEND, user, (history, attributes), {"n": n, **options})

    def ask(
        self,
        user: Ids | Everyone | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        attributes: Mapping[str, object] | None = None,
        **options: Unpack[ListOptions],
    ) -> Table:
        """The items whose ratings would tell most about a user. The rest is as in `recommend`."""
        return self._lists(ASK, user, (history, attributes), {"n": n, **options})

    def similar(
        self,
        item: Ids | Everyone | None = None,
        n: int = 10,
        *,
        user: Ids | Everyone | None = None,
        history: History | None = None,
        attributes: Mapping[str, object] | None = None,
        **options: Unpack[ListOptions],
    ) -> Table:
        """The nearest items of items, or users of users: item or user, rank, similar, score.

        `attributes` alone describe a new item. The options are those of `recommend`.
        """
        if (item is None and attributes is None) if user is None else item is not None:
            raise ValueError("give either item= or user=, or describe an item with attributes=")
        question = Question("similar", "items" if user is None else "users")
        ids = item if user is None else user
        return self._lists(question, ids, (history, attributes), {"n": n, **options})

    def audience(
        self,
        item: Ids | None = None,
        n: int = 10,
        *,
        history: Data | None = None,
        attributes: Mapping[str, object] | None = None,
        **options: Unpack[ListOptions],
    ) -> Table:
        """The users who should be shown each item: item, rank, user, score, basis, newcomer.

        `attributes` alone describe a new item. `only`, `exclude` and `where` apply to the users.
        """
        if item is None and attributes is None:
            raise ValueError("name the item with item=, or describe it with attributes=")
        return self._lists(AUDIENCE, item, (history, attributes), {"n": n, **options})

    def predict(
        self,
        user: Ids | Data | None = None,
        item: Ids | None = None,
        *,
        history: History | None = None,
        attributes: Mapping[str, object] | None = None,
        **options: Unpack[QueryOptions],
    ) -> Table:
        """A rating for each pair, in order: user, item, rating, basis, newcomer.

        Give a table of pairs alone, or `user` and `item`: each an id or equally many ids. Where the
        model has a 90% interval, `low` and `high` follow `rating`. `history` and `attributes` are
        as in `recommend`.
        """
        reader = Reader(options)
        asked = None
        if item is None:
            users, items = reader.pairs("pairs", user)
        else:
            user = VISITOR if user is None else user
            users, items = paired_ids(user, item)
            if history is not None or attributes is not None:
                asked = id_list(user)
        view = self._view_for(RECOMMEND, reader, asked, (history, attributes))
        table = _core.predict(view=view, users=users, items=items, **reader.others)
        return Table(table, self._id_types)
