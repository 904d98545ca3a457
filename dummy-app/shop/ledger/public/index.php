<?php

declare(strict_types=1);

use Ledger\App;
use Ledger\Http\Request;
use Ledger\Http\Response;

require __DIR__ . '/../bootstrap.php';

try {
    $app = new App(getenv('LEDGER_FILE') ?: __DIR__ . '/../ledger.jsonl');
    $response = $app->handle(Request::fromGlobals());
} catch (Throwable $error) {
    error_log((string) $error);
    $response = new Response(['error' => 'internal error'], 500);
}

$response->send();
