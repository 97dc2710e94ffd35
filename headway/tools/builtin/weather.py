"""The `weather` tool: gets current conditions and a forecast from Open-Meteo."""

import csv
import io
import re
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from headway.background import in_thread
from headway.evidence import Passage
from headway.reading import parse
from headway.settings import Settings
from headway.tools.arguments import Arguments
from headway.tools.rate_limit import RateLimit
from headway.tools.service_client import RetryBudget, ServiceClient, request_timeout
from headway.tools.tool import Attempt, Context, Outcome, Tool
from headway.tools.web import http
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Shape

NAME = "weather"
SITE = "open-meteo.com"
RATE_LIMIT = RateLimit(80, 60, at_once=4)  # Open-Meteo allows 5,000 requests an hour.
CREDIT = "Weather data by Open-Meteo.com, CC BY 4.0"

CURRENT = {
    "weather_code": "weather",
    "temperature_2m": "temperature",
    "apparent_temperature": "feels like",
    "relative_humidity_2m": "humidity",
    "precipitation": "precipitation",
    "wind_speed_10m": "wind",
}
DAILY = {
    "time": "date",
    "weather_code": "weather",
    "temperature_2m_max": "high",
    "temperature_2m_min": "low",
    "precipitation_sum": "precipitation",
    "precipitation_probability_max": "chance of precipitation",
    "wind_speed_10m_max": "strongest wind",
}
WMO_CODES = {
    **{0: "clear sky", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog"},
    **{51: "light drizzle", 53: "drizzle", 55: "dense drizzle"},
    **{56: "light freezing drizzle", 57: "dense freezing drizzle"},
    **{61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "heavy freezing rain"},
    **{71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains"},
    **{
        80: "light showers",
        81: "showers",
        82: "violent showers",
        85: "snow showers",
        86: "heavy snow showers",
    },
    **{95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail"},
}

Value = int | float | str | None


class WeatherArguments(Arguments):
    place: str = Field(min_length=1, max_length=200, description="City, or City, State or Country")
    days: int = Field(7, ge=1, le=16, description="1-16")


class Place(BaseModel):
    name: str
    latitude: float
    longitude: float
    admin1: str = ""
    country: str = ""

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, [self.name, self.admin1, self.country])))

    def lies_in(self, region: str) -> bool:
        """Whether the region is the country's initials, or part of the state's or the country's name."""
        region = region.casefold()
        names = [self.admin1.casefold(), self.country.casefold()]
        initials = "".join(word[0] for word in names[1].split())
        return region in (*names, initials) or (len(region) > 3 and any(region in name for name in names))


class Places(BaseModel):
    results: list[Place] = []


class Forecast(BaseModel):
    timezone: str
    current: dict[str, Value]
    current_units: dict[str, str]
    daily: dict[str, list[Value]] = {}
    daily_units: dict[str, str] = {}


def weather_tool(settings: Settings) -> Tool:
    async def run(args: dict[str, object], context: Context) -> Outcome:
        given = WeatherArguments.model_validate(args)
        service = ServiceClient.source(NAME, RATE_LIMIT, settings, RetryBudget())
        try:
            place, caveat = await locate(given.place, context.language, service)
            forecast = await _get(settings.weather_url, _params(place, given.days), Forecast, service)
        except RequestError as error:
            return service.outcome(error)
        url = f"{settings.weather_url.partition('?')[0]}?{urlencode(_params(place, given.days), safe=',')}"
        return await in_thread(_outcome, place, caveat, forecast, url, context.budget)

    description = "The weather now, and the forecast."
    return Tool(NAME, description, WeatherArguments.terse_schema(), run, providers=(NAME,))


async def locate(text: str, language: str, service: ServiceClient) -> tuple[Place, str]:
    """The place, and a caveat if another may have been meant."""

    async def geocode(query: str) -> list[Place]:
        params = {"name": query, "count": 20, "language": "en" if text.isascii() else language}
        return (await _get(service.settings.geocoding_url, params, Places, service)).results

    name, *rest = [part.strip() for part in re.split("[,，、]", text)]
    regions = [region for region in rest if region]
    # The service knows the names and abbreviations of states and countries, but uses only the first.
    places = await geocode(", ".join([name, *regions[:1]]))
    if regions and not places:
        namesakes = await geocode(name)
        places = [place for place in namesakes if place.lies_in(regions[0])]
        if namesakes and not places:
            known = f"; ask for one of these: {_listed(namesakes)}"
            raise RequestError("not_found", f"knows no {name} in {regions[0]!r}{known}")
    if not places:
        raise RequestError("not_found", f"knows no place called {name!r}; give the city's English name")
    if len(regions) > 1:
        places = [place for place in places if place.lies_in(regions[-1])] or places
    best = places[0]
    if others := _listed([place for place in places if place.name == best.name and str(place) != str(best)]):
        return best, f"{text} was taken to be {best}. There is also {others}."
    # The service also matches by prefix and by similar spelling.
    return best, "" if best.name.casefold() == name.casefold() else f"{text} was taken to be {best}."


def _listed(places: list[Place]) -> str:
    return "; ".join(list(dict.fromkeys(map(str, places)))[:4])


async def _get(url: str, params: dict[str, object], shape: type[Shape], service: ServiceClient) -> Shape:
    async def request() -> Shape:
        return (await http.get(url, params, service.settings)).parsed(shape)

    return await service.request(
        request, seconds=request_timeout(service.settings), wait=request_timeout(service.settings)
    )


def _params(place: Place, days: int) -> dict[str, object]:
    return {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": "auto",
        "current": ",".join(CURRENT),
        "daily": ",".join(name for name in DAILY if name != "time"),
        "forecast_days": days,
    }


def _outcome(place: Place, caveat: str, forecast: Forecast, url: str, budget: int) -> Outcome:
    title = f"{place}: {CREDIT}"
    readings = [
        f"{label}: {_shown(name, value)} {_unit(name, forecast.current_units)}".strip()
        for name, label in CURRENT.items()
        if (value := forecast.current.get(name)) is not None
    ]
    time = str(forecast.current.get("time")).replace("T", " ")
    text = f"{place}, at {time} local time ({forecast.timezone}). {'; '.join(readings)}. {CREDIT}."
    passages = [Passage(text, title, url, "result", section="Weather now", about=caveat)]
    documents = []
    if forecast.daily:
        documents.append(parse(_table(forecast), url=url, content_type="text/csv", title=title))
        passages += documents[0].read_on(0, max(budget - len(text), 0))[0]
    attempts = [Attempt(NAME, "ok", "weather answered.")]
    return Outcome("ok", caveat, attempts=attempts, passages=passages, documents=documents)


def _table(forecast: Forecast) -> str:
    columns = [
        [f"{label} ({unit})" if (unit := _unit(name, forecast.daily_units)) else label]
        + [_shown(name, value) for value in forecast.daily[name]]
        for name, label in DAILY.items()
        if name in forecast.daily
    ]
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=False))
    return text.getvalue()


def _unit(name: str, units: dict[str, str]) -> str:
    return "" if name in ("time", "weather_code") else units.get(name, "")


def _shown(name: str, value: Value) -> str:
    if name == "weather_code" and isinstance(value, int | float):
        return WMO_CODES.get(int(value), f"WMO code {value}")
    return "" if value is None else str(value)
