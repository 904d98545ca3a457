import { createServer } from 'node:http';

import { createApp } from './app.js';
import { OrdersClient } from './orders-client.js';
import { messagePage } from './views.js';

const MAX_BODY_LENGTH = 16 * 1024;

const { HOST = '127.0.0.1', PORT = '3000', ORDERS_URL = 'http://127.0.0.1:3001' } = process.env;
const handle = createApp(new OrdersClient(ORDERS_URL));

async function respond(request) {
  let body = '';
  for await (const chunk of request.setEncoding('utf8')) {
    body += chunk;
    if (body.length > MAX_BODY_LENGTH) return { status: 413, headers: {}, body: '' };
  }
  return handle({ method: request.method, url: request.url, cookie: request.headers.cookie, body });
}

createServer(async (request, response) => {
  try {
    const { status, headers, body } = await respond(request);
    response.writeHead(status, headers).end(body);
  } catch (error) {
    console.error(error);
    response.writeHead(500, { 'content-type': 'text/html; charset=utf-8' });
    response.end(messagePage({}, 'Something went wrong', 'Sorry, that did not work.'));
  }
}).listen(Number(PORT), HOST, () => console.log(`Storefront on http://${HOST}:${PORT}`));
