<?php

declare(strict_types=1);

namespace Ledger\Http;

use RuntimeException;

/** Input that we refuse. The message is for the caller. */
final class BadRequest extends RuntimeException
{
}
