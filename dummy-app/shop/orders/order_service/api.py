"""Maps requests to the order service."""

import json
from urllib.parse import parse_qs, urlsplit

from .service import OrderError, OrderNotFound


def dispatch(service, method, url, body=b""):
    """Returns the status code and the JSON value to send."""
    try:
        return _route(service, method, urlsplit(url), body)
    except OrderNotFound as error:
        return 404, {"error": str(error)}
    except OrderError as error:
        return 400, {"error": str(error)}


def _route(service, method, url, body):
    match method, url.path.strip("/").split("/"):
        case "POST", ["orders"]:
            fields = _json_object(body)
            return 201, service.place(fields.get("email"), fields.get("items"))
        case "GET", ["orders"]:
            email = parse_qs(url.query).get("email", [""])[0]
            return 200, {"orders": service.history(email)}
        case "GET", ["orders", order_id]:
            return 200, service.get(_order_id(order_id))
        case "POST", ["orders", order_id, "ship"]:
            return 200, service.ship(_order_id(order_id))
        case "POST", ["orders", order_id, "return"]:
            return 200, service.take_back(_order_id(order_id))
    return 404, {"error": "not found"}


def _order_id(text):
    # SQLite's integers hold 18 digits safely.
    if not text.isdecimal() or len(text) > 18:
        raise OrderNotFound(f"there is no order {text}")
    return int(text)


def _json_object(body):
    try:
        value = json.loads(body)
    except ValueError as error:
        raise OrderError("the body must be JSON") from error
    if not isinstance(value, dict):
        raise OrderError("the body must be a JSON object")
    return value
