"""Open-Meteo's geocoding and forecast. Everywhere it is 4.2 °C and overcast at noon on 2 January 2027."""

from datetime import date, timedelta

from tests.standins.server import Reply

PLACES = [
    ("Seoul", "서울", "South Korea", "KR", "Seoul", 37.57, 126.98, "Asia/Seoul"),
    ("Tokyo", "東京", "Japan", "JP", "Tokyo", 35.69, 139.69, "Asia/Tokyo"),
    ("London", "London", "United Kingdom", "GB", "England", 51.51, -0.13, "Europe/London"),
    ("Paris", "Paris", "France", "FR", "Île-de-France", 48.85, 2.35, "Europe/Paris"),
    ("Paris", "Paris", "United States", "US", "Texas", 33.66, -95.56, "America/Chicago"),
    ("Portland", "Portland", "United States", "US", "Oregon", 45.52, -122.68, "America/Los_Angeles"),
    ("Portland", "Portland", "United States", "US", "Maine", 43.66, -70.26, "America/New_York"),
    ("Richmond", "Richmond", "Canada", "CA", "British Columbia", 49.17, -123.14, "America/Vancouver"),
    ("Richmond", "Richmond", "United States", "US", "California", 37.94, -122.35, "America/Los_Angeles"),
]
STATES = {"tx": "Texas", "or": "Oregon", "me": "Maine", "ca": "California", "bc": "British Columbia"}
FIELDS = ("name", "local", "country", "country_code", "admin1", "latitude", "longitude", "timezone")
READINGS = {
    "temperature_2m": (4.2, "°C"),
    "apparent_temperature": (1.3, "°C"),
    "relative_humidity_2m": (61, "%"),
    "precipitation": (0.0, "mm"),
    "wind_speed_10m": (11.5, "km/h"),
    "weather_code": (3, "wmo code"),
    "temperature_2m_max": (6.0, "°C"),
    "temperature_2m_min": (-2.5, "°C"),
    "precipitation_sum": (0.4, "mm"),
    "precipitation_probability_max": (20, "%"),
    "wind_speed_10m_max": (18.7, "km/h"),
}


def lies_in(place, qualifier):
    """A qualifier is the exact name or abbreviation of a state or country."""
    if qualifier in STATES:
        return place["admin1"] == STATES[qualifier]
    return qualifier in (place[field].lower() for field in ("admin1", "country", "country_code"))


def weather(web, request):
    places = [dict(zip(FIELDS, place, strict=True)) for place in PLACES]
    if request.path.endswith("/places"):
        name, *qualifiers = [part.strip() for part in request.query["name"].lower().split(",")]
        found = [p for p in places if p["name"].lower().startswith(name) or p["local"] == name]
        found = [place for place in found if not qualifiers or lies_in(place, qualifiers[0])]
        return Reply({"results": found} if found else {"generationtime_ms": 0.1})

    place = next(p for p in places if p["latitude"] == float(request.query["latitude"]))
    current, daily = request.query["current"].split(","), request.query["daily"].split(",")
    days = [str(date(2027, 1, 2) + timedelta(n)) for n in range(int(request.query.get("forecast_days", 7)))]
    return Reply(
        {
            "timezone": place["timezone"],
            "current_units": {name: READINGS[name][1] for name in current},
            "current": {"time": "2027-01-02T12:00"} | {name: READINGS[name][0] for name in current},
            "daily_units": {name: READINGS[name][1] for name in daily},
            "daily": {"time": days} | {name: [READINGS[name][0]] * len(days) for name in daily},
        }
    )
