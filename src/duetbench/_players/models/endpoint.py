"""Works out where a model lives and which credentials go there, without using the network."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, urlsplit

from duetbench._core.errors import InputError, suggest
from duetbench._players.models.options import Options, fits_a_header
from duetbench._players.models.providers import PROVIDERS, Provider, Wire, maker_of, split_spec
from duetbench._system.network import is_loopback
from duetbench._system.secrets import KNOWN, public_settings, remember_environment

_AWS_ROLE_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SHARED_CREDENTIALS_FILE",
)
# Arguments that only one family of providers understands, by how their names start.
_OWNERS = {"aws_": "bedrock", "vertex_": "vertex", "api_version": "azure"}
_OLLAMA_PORT = 11434


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: str
    wire: Wire
    model: str
    url: str | None = field(repr=False)
    """None where the provider's library derives it from the region."""
    key: str | None = field(default=None, repr=False)
    key_source: str = "the credentials"
    """How messages tell the user which key to look at."""
    price_list: str | None = None
    self_hosted: bool = False
    region: str | None = None
    project: str | None = None
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For a cloud's own sign-in. When empty, its library looks for them."""
    base_model: str | None = None
    """The model behind a name that does not tell, such as an Azure deployment's."""

    @property
    def known_as(self) -> str:
        """The name to look up in lists of models."""
        return self.base_model or self.model

    @property
    def is_claude(self) -> bool:
        return self.wire == "anthropic" or "claude" in self.known_as

    @property
    def is_ollama(self) -> bool:
        return self.provider == "ollama" or urlsplit(self.url or "").port == _OLLAMA_PORT

    def over_responses(self) -> "Endpoint":
        """The same model and server, through the Responses API."""
        parts = urlsplit(self.url or "")
        parts = parts._replace(path=parts.path.removesuffix("/chat/completions"))
        if self.provider == "azure":
            parts = parts._replace(path=f"{parts.path.partition('/openai')[0]}/openai/v1", query="")
        return replace(self, wire="responses", url=parts.geturl())

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(urlsplit(self.url or "").hostname)

    def headers(self, given: Mapping[str, str]) -> dict[str, str]:
        """Headers in OpenAI's format: the one with the key, overridden by the user's own."""
        own = {}
        if self.key and self.provider == "azure":
            own["api-key"] = self.key
        elif self.key:
            own["authorization"] = f"Bearer {self.key}"
        return own | {name.lower(): value for name, value in given.items()}


def find_endpoint(
    spec: str, role: str, url: str | None, options: Options, env: Mapping[str, str]
) -> Endpoint:
    endpoint = _Finder(role, options, env).find(spec.strip(), url)
    for name in options.model_fields_set:
        for start, owner in _OWNERS.items():
            if name.startswith(start) and name not in Options.model_fields:
                known = [own for own in Options.model_fields if own.startswith(start)]
                raise InputError(f"--{role}-args: {name} is unknown. {suggest(name, known)}")
            if name.startswith(start) and not endpoint.provider.startswith(owner):
                raise InputError(f"--{role}-args: {name} is only for {owner}/ models. Remove it.")
    # Remembered, so that they are known if a server repeats them.
    KNOWN.remember(endpoint.key)
    for name, value in endpoint.credentials.items():
        public_settings(value, "credentials" if name == "json" else name)
    public_settings({"headers": options.headers})
    remember_environment()
    return replace(endpoint, base_model=(options.base_model or "").rpartition("/")[2] or None)


def proxy_for(endpoint: Endpoint, env: Mapping[str, str]) -> str | None:
    """Looked up once, because aiohttp would do it in a thread for every request."""
    names = {name.lower(): value for name, value in env.items()}
    address = urlsplit(endpoint.url or "")
    proxy = names.get(f"{address.scheme}_proxy")
    if not proxy or endpoint.on_this_machine:
        return None
    from urllib import request

    proxy = proxy if "://" in proxy else f"http://{proxy}"
    public_settings(proxy)
    exempt = request.proxy_bypass_environment(  # type: ignore[attr-defined]
        address.netloc.rpartition("@")[2], {"no": names.get("no_proxy", "")}
    )
    return None if exempt else proxy


def with_path(url: str, path: str) -> str:
    """`url` with its path ending in `path`, and its query kept."""
    parts = urlsplit(url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path).geturl()


def _checked_url(url: str, source: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise InputError(f"{source} is not a valid URL. Write it like http://localhost:8000/v1.")
    return url.rstrip("/")


@dataclass(frozen=True, slots=True)
class _Finder:
    role: str
    options: Options
    env: Mapping[str, str]

    @property
    def flag(self) -> str:
        return f"--{self.role}-args"

    def find(self, spec: str, url: str | None) -> Endpoint:
        options, role = self.options, self.role
        if not spec:
            raise InputError(f"--{role} is empty. Name a model, such as openai/gpt-4.1.")
        if url is not None:
            if options.api_base:
                raise InputError(f"Give --{role}-url or api_base in {self.flag}, not both.")
            return self._own_server(spec, _checked_url(url, f"--{role}-url"))
        if options.custom_llm_provider:
            spec = f"{options.custom_llm_provider}/" + spec.removeprefix(
                f"{options.custom_llm_provider}/"
            )
        if named := split_spec(spec):
            return self._at_provider(*named)
        if maker := maker_of(spec):
            return self._at_provider(maker, spec)
        if options.api_base:
            return self._own_server(spec, _checked_url(options.api_base, "api_base"))
        own = f"For a model on your own server, add --{role}-url."
        prefix, slash, _ = spec.partition("/")
        if slash:
            raise InputError(
                f"Unknown provider {prefix!r} in --{role}. {suggest(prefix, PROVIDERS)} {own}"
            )
        raise InputError(
            f"Unknown {role} model {spec!r}. Write provider/model, such as openai/gpt-4.1. {own}"
        )

    def _variable(self, names: Iterable[str]) -> str | None:
        """The first of `names` that is set."""
        return next((name for name in names if self.env.get(name, "").strip()), None)

    def _value(self, *names: str) -> str | None:
        name = self._variable(names)
        return self.env[name].strip() if name else None

    def _keyed(self, endpoint: Endpoint, variables: tuple[str, ...]) -> Endpoint:
        """Add the key from the arguments, or else from the first of `variables` that is set."""
        if self.options.api_key:
            key, source = self.options.api_key.strip(), f"api_key in {self.flag}"
        elif wanted := self.options.api_key_env:
            # People paste the key itself here, so only what looks like a name is repeated.
            source = wanted if re.fullmatch(r"[A-Z_][A-Z0-9_]*", wanted) else "a variable"
            if not (key := self._value(wanted) or ""):
                raise InputError(f"api_key_env in {self.flag} names {source}, which is not set.")
        else:
            key, source = self._value(*variables) or "", self._variable(variables) or variables[0]
        if not fits_a_header(key):
            raise InputError(f"The key from {source} holds a line break or non-ASCII text.")
        signs_in = key or "authorization" in map(str.lower, self.options.headers)
        if signs_in and "@" in urlsplit(endpoint.url or "").netloc:
            raise InputError(f"The {self.role}'s URL holds a login and a key is set too. Keep one.")
        return replace(endpoint, key=key or None, key_source=source)

    @property
    def _own_variable(self) -> str:
        return f"DUETBENCH_{self.role.upper()}_API_KEY"

    def _own_server(self, model: str, url: str) -> Endpoint:
        host = urlsplit(url).hostname
        lists = (p.price_list for p in PROVIDERS.values() if urlsplit(p.url or "").hostname == host)
        prices = next(lists, None)
        endpoint = Endpoint(
            "openai-compatible", "chat", model, url, price_list=prices, self_hosted=not prices
        )
        return self._keyed(endpoint, (self._own_variable,))

    def _at_provider(self, name: str, model: str) -> Endpoint:
        if not model:
            raise InputError(f"--{self.role} names no model. Write {name}/MODEL.")
        if name == "fireworks" and not model.startswith("accounts/") and "#" not in model:
            model = f"accounts/fireworks/models/{model}"
        provider = PROVIDERS[name]
        url = self._provider_url(provider)
        endpoint = Endpoint(
            name,
            provider.wire,
            model,
            url,
            price_list=provider.price_list,
            self_hosted=provider.self_hosted,
        )
        if name == "vertex":
            return self._vertex(endpoint)
        moved = urlsplit(url or "").hostname != urlsplit(provider.url or "").hostname
        if self.options.api_base and provider.url and moved and not provider.self_hosted:
            return self._away_from_vendor(endpoint, provider)
        endpoint = self._keyed(endpoint, provider.key_variables)
        if name == "bedrock":
            return self._bedrock(endpoint)
        if not endpoint.key and not provider.self_hosted:
            raise InputError(
                f"The {self.role} model {name}/{model} needs a key. "
                f"Set {provider.key_variables[0]} in the environment or in .env."
            )
        return self._azure(endpoint) if name.startswith("azure") else endpoint

    def _provider_url(self, provider: Provider) -> str | None:
        if self.options.api_base:
            url = _checked_url(self.options.api_base, f"api_base in {self.flag}")
        elif variable := self._variable(provider.url_variables):
            url = _checked_url(self.env[variable], variable)
        else:
            return provider.url
        return with_path(url, "/v1") if provider.self_hosted and not urlsplit(url).path else url

    def _away_from_vendor(self, endpoint: Endpoint, provider: Provider) -> Endpoint:
        """A vendor's API at another address, which gets the vendor's key only on request."""
        endpoint = self._keyed(replace(endpoint, self_hosted=True), (self._own_variable,))
        if not endpoint.key and endpoint.wire != "chat":
            vendors = provider.key_variables[0]
            raise InputError(
                f"{vendors} is not sent to another api_base unasked. Set {self._own_variable}, "
                f'or add "api_key_env": "{vendors}" to {self.flag}.'
            )
        return endpoint

    def _azure(self, endpoint: Endpoint) -> Endpoint:
        if not endpoint.url:
            raise InputError(
                "Azure needs your resource's address. "
                "Set AZURE_API_BASE, such as https://NAME.openai.azure.com."
            )
        parts = urlsplit(endpoint.url)
        root = parts.path.partition("/openai")[0]
        version = self.options.api_version or self._value("AZURE_API_VERSION", "OPENAI_API_VERSION")
        dated = version and version[0].isdigit() and not parts.path.endswith("/v1")
        if dated and endpoint.wire == "chat":
            path = f"{root}/openai/deployments/{quote(endpoint.model, safe='')}"
            parts = parts._replace(path=path, query=f"api-version={version}")
        elif "/deployments/" not in parts.path:
            parts = parts._replace(path=f"{root}/openai/v1")
        return replace(endpoint, url=parts.geturl())

    def _home_file(self, *paths: str) -> str | None:
        homes = filter(None, map(self.env.get, ("HOME", "USERPROFILE", "APPDATA")))
        files = (Path(home, path) for home in homes for path in paths)
        return next((str(file) for file in files if file.is_file()), None)

    def _bedrock(self, endpoint: Endpoint) -> Endpoint:
        options = self.options
        names = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
        profile = options.aws_profile_name or self._value("AWS_PROFILE")
        from_args = {name: value for name in names if (value := getattr(options, name))}
        from_env = {name: value for name in names if (value := self._value(name.upper()))}
        credentials = from_args or ({} if options.aws_profile_name else from_env)
        if credentials and not set(names[:2]) <= set(credentials):
            raise InputError("Bedrock needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        if profile and not credentials:
            credentials = {"profile_name": profile}
        configured = self._home_file(".aws/credentials", ".aws/config")
        findable = configured or self._variable(_AWS_ROLE_VARIABLES) or options.machine_credentials
        if not (endpoint.key or credentials or findable):
            raise InputError(
                "Bedrock needs credentials. Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. To use this machine's role, "
                f'add "machine_credentials": true to {self.flag}.'
            )
        region = options.aws_region_name or self._value(
            "AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION"
        )
        if not (region or configured):
            raise InputError("Bedrock needs a region. Set AWS_REGION, such as us-east-1.")
        if endpoint.key and not from_args and not options.aws_profile_name:
            return replace(endpoint, region=region)
        source = "the AWS credentials"
        return replace(
            endpoint, key=None, key_source=source, region=region, credentials=credentials
        )

    def _vertex(self, endpoint: Endpoint) -> Endpoint:
        options = self.options
        if options.api_key or options.api_key_env:
            raise InputError(
                "Vertex takes a credentials file, not a key. Set GOOGLE_APPLICATION_CREDENTIALS, "
                f"or use gemini/{endpoint.model}."
            )
        login = "gcloud/application_default_credentials.json"
        given = (
            options.vertex_credentials
            or self._value("GOOGLE_APPLICATION_CREDENTIALS")
            or self._home_file(f".config/{login}", login)
        )
        if not given and not options.machine_credentials:
            raise InputError(
                "Vertex needs credentials. Set GOOGLE_APPLICATION_CREDENTIALS, or run "
                "`gcloud auth application-default login`. To use this machine's account, "
                f'add "machine_credentials": true to {self.flag}.'
            )
        project = options.vertex_project or self._value("VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT")
        if not project:
            raise InputError("Vertex needs a project. Set GOOGLE_CLOUD_PROJECT.")
        region = options.vertex_location or self._value(
            "VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION"
        )
        return replace(
            endpoint,
            wire="anthropic" if endpoint.model.startswith("claude") else "gemini",
            key_source="the Google Cloud credentials",
            region=region or "global",
            project=project,
            credentials={"json": _google_credentials(given)} if given else {},
        )


def _google_credentials(path_or_json: str) -> str:
    if path_or_json.lstrip().startswith("{"):
        return path_or_json
    try:
        return Path(path_or_json).expanduser().read_text(encoding="utf-8")
    except (OSError, ValueError):
        raise InputError(
            "Cannot read the Google Cloud credentials file. "
            "Check the path in GOOGLE_APPLICATION_CREDENTIALS or vertex_credentials."
        ) from None
