<?php

declare(strict_types=1);

namespace Ledger\Http;

use DateTimeImmutable;
use DateTimeZone;

final class Request
{
    public function __construct(
        public readonly string $method,
        public readonly string $path,
        private readonly array $input = [],
    ) {
    }

    public static function fromGlobals(): self
    {
        $body = json_decode(file_get_contents('php://input'), true);

        return new self(
            $_SERVER['REQUEST_METHOD'],
            explode('?', $_SERVER['REQUEST_URI'])[0],
            is_array($body) ? $body : $_GET,
        );
    }

    public function positiveInt(string $name): int
    {
        $value = $this->input[$name] ?? null;
        if (!is_int($value) || $value <= 0) {
            throw new BadRequest("$name must be a positive whole number");
        }

        return $value;
    }

    /** Returns the value as given, once it is known to be a real date in that format. */
    public function date(string $name, string $format): string
    {
        $value = $this->input[$name] ?? null;
        $date = is_string($value)
            ? DateTimeImmutable::createFromFormat("!$format", $value, new DateTimeZone('UTC'))
            : false;
        if ($date === false || $date->format($format) !== $value) {
            throw new BadRequest("$name must look like " . gmdate($format));
        }

        return $value;
    }
}
