import { html } from './html.js';

const OUTLINES = {
  mug: 'M16 20h28v22a8 8 0 0 1-8 8H24a8 8 0 0 1-8-8zM44 25h3a7 7 0 0 1 0 14h-3M25 9v5M35 9v5',
  kettle: 'M14 50c0-16 6-24 18-24s18 8 18 24zM21 29c-2-21 24-21 22 0M49 39l9-10M29 22h6',
  bowl: 'M10 29h44c0 10-6 16-14 19v3H24v-3c-8-3-14-9-14-19zM32 24l19-13M39 24l16-8',
  planter: 'M19 34h26l-4 20H23zM32 34V22M32 27c-9 0-13-5-13-12 8 0 13 4 13 12zM32 22c0-8 5-12 13-12 0 7-4 12-13 12z',
  cloth: 'M17 12h30v36H17zM17 36h30M17 41h30M21 48v5M28 48v5M36 48v5M43 48v5',
  candle: 'M22 29h20v24H22zM32 29v-6M32 23c-7-2-5-8 0-14 5 6 7 12 0 14z',
};

export function picture(product) {
  return html`<svg viewBox="0 0 64 64" style="color: ${product.colour}" aria-hidden="true">
    <path d="${OUTLINES[product.shape]}"/>
  </svg>`;
}
