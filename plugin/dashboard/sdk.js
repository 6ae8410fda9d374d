// React and the components, which Hermes lends to a tab.

const sdk = window.__HERMES_PLUGIN_SDK__;

export const { authedFetch, fetchJSON } = sdk;
export const { Badge, Button, Card, Input, TabsList, TabsTrigger } = sdk.components;
export const { createContext, Fragment, useContext, useEffect, useRef, useState } = sdk.React;

/** Makes an element. A string among its children is always text, and never markup. */
export const h = sdk.React.createElement;
